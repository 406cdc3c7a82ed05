package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/gyrogym/gyrogym/cli"
)

func ExampleRun() {
	status := cli.Run(context.Background(), []string{"train", "--agent", "dqn"}, os.Stdin, os.Stdout, os.Stdout)
	fmt.Println("exit status", status)
	// Output:
	// gyrogym: unknown agent "dqn": did you mean "ddqn"?
	// exit status 2
}
