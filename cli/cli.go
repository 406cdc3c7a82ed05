package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/internal/version"
)

// commands is the grammar. Each command has the methods Run(context.Context, *console) error, and
// Help() string with an example.
type commands struct {
	JSON    bool             `help:"Print the result as one JSON object."`
	Version kong.VersionFlag `help:"Print the version."`

	List      listCmd      `cmd:"" help:"List the environments and agents, or the tables and settings of one."`
	Train     trainCmd     `cmd:"" help:"Train an agent on an environment, and keep the run in a folder."`
	Compare   compareCmd   `cmd:"" help:"Train several agents on several seeds, and rank them beside two-path."`
	Tune      tuneCmd      `cmd:"" help:"Search for an agent's best settings."`
	Worker    workerCmd    `cmd:"" help:"Run the trials of searches, from a Temporal server."`
	Evaluate  evaluateCmd  `cmd:"" help:"Score a protocol or a run beside two-path, and report what it does."`
	Export    exportCmd    `cmd:"" help:"Write a protocol as a waveform in SI units, and score that again."`
	Calibrate calibrateCmd `cmd:"" help:"Plan probe protocols, and fit the apparatus to their counts."`
	Count     countCmd     `cmd:"" help:"Count the atoms in each momentum order of absorption images."`
	Estimate  estimateCmd  `cmd:"" help:"Estimate a rotation rate, or what else is sensed, from measured counts."`
	Twin      twinCmd      `cmd:"" help:"Sense a force from time-of-flight images, with a digital twin."`
	Serve     serveCmd     `cmd:"" help:"Let Python, or any other program, play the environments."`
}

// longHelp has the flags' texts that are too long for a tag.
var longHelp = kong.Vars{
	"setHelp": "Change one setting, such as env.sigma_p=0.05. May be repeated; 'gyrogym list NAME' shows the keys.",
	"episodesHelp": "Budget in episodes, or a planner's rounds. Without a budget flag, train and tune take the " +
		"budget of the agent's table.",
	"paramsHelp": "The agent's settings: one of its named tables from 'gyrogym list', or a file (default: tuned).",
	"atomHelp":   "For SI units: Rb87, Rb85, Na23, K39, Li7, Cs133, Sr88, or a mass such as 173.9u.",
	"apparatusHelp": "A file that describes your apparatus by env.* settings, which may have SI units. " +
		"See examples/apparatus.toml.",
	"agentsHelp": "The agents: names from 'gyrogym list', or Python files. After a colon, each may name one of " +
		"its tables, or a settings file.",
	"suiteHelp": "Run a benchmark suite: fixed tasks, budgets and seeds. The built-in agents' results ship with " +
		"it, so only yours are trained.",
	"spaceHelp":  "The ranges to search (default: the agent's own, less what --set fixes).",
	"prunerHelp": "How weak trials are stopped early (default: halving).",
	"trialsHelp": "Trials at a time (default: one for each core, or as many as the workers take).",
	"cancelHelp": "Run no trials, but take those of the stopped search in this folder off the workers.",
	"beltHelp": "The motion of a gyroscope's second lattice: designed to keep its atoms, or plain as in the " +
		"paper (default: a waveform's own, or designed).",
	"beltSigmaHelp": "For --full-2d: the momentum width along y (default: env.sigma_p, or 0.1 for a plane wave).",
	"atomsHelp": "Atoms in a shot, for the sensitivity, the count noise and --simulate " +
		"(default: env.atoms, or 1e4).",
}

const description = `Design quantum sensors by reinforcement learning. docs/glossary.md explains the terms.

Example:

	gyrogym train --env GyroPlaneWave-v0 --agent beam`

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// Main runs the process's command line, and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command line, without the program's name, and returns its exit status: 0, 1 for a failure,
// 2 for bad usage or input, and 130 if ctx ended first.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var grammar commands
	answered := false // by --help or --version
	parser := kong.Must(&grammar, kong.Name("gyrogym"), kong.Description(description),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.WithHyphenPrefixedParameters(true),
		kong.Vars{"version": "gyrogym " + version.String()}, longHelp)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		err = input.Errorf("%w (see --help)", err)
	default:
		command.BindTo(ctx, (*context.Context)(nil))
		typed := append([]string{"gyrogym"}, args...)
		con := &console{in: stdin, out: stdout, err: stderr, json: grammar.JSON, command: typed}
		err = runGuarded(ctx, command, con)
	}
	return exitStatus(ctx, err, stderr)
}

func exitStatus(ctx context.Context, err error, stderr io.Writer) int {
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(stderr, "gyrogym:", err)
	}
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "gyrogym: interrupted")
		return exitInterrupted
	case input.Is(err):
		return exitUsage
	case err != nil:
		return exitFailure
	}
	return 0
}
