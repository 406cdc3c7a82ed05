package temporal

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/version"
)

const connectTimeout = 10 * time.Second

// A Server is a connection to Temporal.
type Server struct {
	client  client.Client
	address string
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
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the Temporal server at %s: %w", address, err)
	}
	return &Server{c, address}, nil
}

// Close ends the connection.
func (s *Server) Close() { s.client.Close() }

// queue is where an agent's trials wait. Another release might train otherwise, so it has other queues.
func queue(agent string) string { return "gyrogym/" + version.String() + "/" + agent }
