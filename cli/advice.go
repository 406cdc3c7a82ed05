package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/gyrogym/gyrogym/analysis"
	"github.com/gyrogym/gyrogym/env"
	"github.com/gyrogym/gyrogym/env/shaken"
	"github.com/gyrogym/gyrogym/protocol"
	"github.com/gyrogym/gyrogym/report"
	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// advice is for a protocol that is worse than two-path. The zero value says nothing.
type advice struct {
	verdict string
	command string // empty if this program has no environment for the task
}

// advise compares a protocol with two-path under the read-out in force. The rate is the env.rate that the next
// design must keep to, or nil for the environment's own.
func advise(s *analysis.Summary, units *protocol.Units, rate any) advice {
	const margin = 0.99 // beyond the error of a converged score
	if ratio := (analysis.Reading{Fisher: s.Value(), TwoPath: s.TwoPath}).Ratio(); !(ratio < margin) {
		return advice{}
	}
	sensor := s.Sensor()
	a := advice{verdict: fmt.Sprintf(
		"This protocol is worse than two-path: %v %s (%v), against %v at two-path's best %s.", number(s.Value()),
		sensor.Unit, sensor.Readout, number(s.TwoPath.Value()), sensor.Parameter.Quantity().Symbol)}
	values := settings.Of(settings.Group{s.Problem.Settings(), units.Laboratory()})
	values["duration"] = report.Round(s.Duration, 7)
	if rate != nil {
		values["rate"] = rate
	}
	if config, err := redesign(s.Name, values); err == nil {
		a.command = config.Command()
	}
	return a
}

// redesign returns the run that improves on two-path under these env.* settings, in the nearest environment.
func redesign(taskName string, values settings.Values) (train.Config, error) {
	nearest, fewest := "", len(values)+1
	for _, id := range env.IDs() {
		if shaken.TaskOf(id) != taskName {
			continue
		}
		entry, _ := env.Lookup(id)
		defaults, _ := entry.Resolve(nil) // registering has checked them
		own := settings.Of(defaults)
		if changes := len(values.Without(own)); changes < fewest && own["draw"] != true {
			nearest, fewest = id, changes
		}
	}
	if nearest == "" {
		return train.Config{}, errors.New("the task has no environment")
	}
	run := settings.Values{"run.env": nearest, "run.agent": "grape", "agent.start": "two-path"}
	config, err := train.Resolve("", run.With("env.", values))
	if err != nil {
		return config, err
	}
	return config, train.Check(config)
}

func (a advice) addTo(object map[string]any) {
	if a.command != "" {
		object["next_command"] = a.command
	}
}

func (a advice) print(w io.Writer) {
	if a.verdict == "" {
		return
	}
	printf(w, "%s\n", a.verdict)
	if a.command != "" { // on one line, to be copied
		fmt.Fprintf(w, "To design for these conditions, starting from two-path:\n  %s\n", a.command)
	}
	fmt.Fprintln(w)
}

// rateLimit returns the env.rate of the apparatus, or else of the run, or else nil.
func (c *evaluateCmd) rateLimit(p *loadedProtocol) any {
	if rate, ok := p.described.Settings["rate"]; ok {
		return rate
	}
	spec, _ := train.SpecOf(c.Protocol) // empty for a file
	if model, ok := spec.Model.(shaken.Model); ok {
		return model.Rate
	}
	return nil
}
