package temporal_test

import (
	"context"
	"fmt"

	"github.com/gyrogym/gyrogym/tune"
	"github.com/gyrogym/gyrogym/tune/temporal"
)

// work serves trials until ctx ends.
func work(ctx context.Context, address string) error {
	server, err := temporal.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer server.Close()
	return server.Work(ctx, 2, func(job tune.Job, outcome tune.Outcome) { fmt.Println(job.ID, outcome.Scores) })
}

func Example() {
	fmt.Println(work(context.Background(), "localhost")) // it should be "localhost:7233"
	// Output: "localhost" is no Temporal server's HOST:PORT
}
