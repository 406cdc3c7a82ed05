package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/gyrogym/gyrogym/serve"
)

type serveCmd struct{}

func (*serveCmd) Help() string {
	return `It speaks a binary protocol on standard input and output, and opens no port.
The Python package starts it for you:

	python -c 'import gymnasium, gyrogym; print(gymnasium.make("Gyro-v0").reset())'`
}

func (*serveCmd) Run(ctx context.Context, con *console) error {
	if con.out == os.Stdout {
		os.Stdout = os.Stderr          // what a user's environment prints must stay out of the replies
		signal.Ignore(syscall.SIGPIPE) // so that a client's death is an error with a message
	}
	return serve.Serve(ctx, con.in, con.out)
}
