package temporal

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/version"
	"github.com/gyrogym/gyrogym/tune"
)

const (
	connectTimeout = 10 * time.Second
	stopTimeout    = 500 * time.Millisecond
)

// A Server is a connection to Temporal.
type Server struct {
	// Warn, if it is set before any other use, is told why work waits or is dropped.
	Warn func(message string)

	client    client.Client
	address   string
	namespace string
	health    health
}

// Connect reaches the server at HOST:PORT within ten seconds, or fails. The namespace, TLS and credentials come
// from Temporal's standard environment variables and configuration file.
func Connect(ctx context.Context, address string) (*Server, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, input.Errorf("%q is no Temporal server's HOST:PORT", address)
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, input.Errorf("Temporal's settings: %w", err)
	}
	options.HostPort = address
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	options.WorkerHeartbeatInterval = -1 // they would cost each worker another long poll
	s := &Server{address: address, namespace: cmp.Or(options.Namespace, client.DefaultNamespace)}
	connection := &options.ConnectionOptions
	connection.DialOptions = append(connection.DialOptions, grpc.WithChainUnaryInterceptor(s.watch))
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s.client, err = client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the Temporal server at %s: %w", address, err)
	}
	return s, nil
}

// Close ends the connection.
func (s *Server) Close() { s.client.Close() }

func (s *Server) warnf(format string, args ...any) {
	if s.Warn != nil {
		s.Warn(fmt.Sprintf(format, args...))
	}
}

// fault names the server in an error that came from it.
func (s *Server) fault(err error) error {
	return fmt.Errorf("the Temporal server at %s: %w", s.address, err)
}

// stop stops workers all at once. It gives them little time, as one would wait long for a server that has gone.
func stop(workers ...worker.Worker) {
	ctx, stopped := context.WithTimeout(context.Background(), stopTimeout)
	var group sync.WaitGroup
	for _, w := range workers {
		group.Go(w.Stop)
	}
	go func() {
		group.Wait()
		stopped()
	}()
	<-ctx.Done()
}

// Every worker takes jobs from two queues: that of its release, and that of its very program.
func releaseQueue() string { return "gyrogym/" + version.String() }
func buildQueue() string   { return "gyrogym-build/" + version.Build() }

// queue is where a job waits for a worker that can run it.
func queue(job tune.Job) string {
	if job.Script != nil {
		return scriptQueue(programQueue(job), agents.Fingerprint(job.Script))
	}
	return programQueue(job)
}

// programQueue is that of the programs which can run a job. Not every build has libtorch.
func programQueue(job tune.Job) string {
	if job.Build != "" || job.Script == nil && job.Settings["agent.backend"] == "torch" {
		return buildQueue()
	}
	return releaseQueue()
}
