package benchmarks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gyrogym/gyrogym/agents"
	"github.com/gyrogym/gyrogym/internal/input"
	"github.com/gyrogym/gyrogym/settings"
)

// A SuiteComparison sets agents beside the results that ship with a suite. Its contestants are each of those agents
// on each task that it can play.
type SuiteComparison struct {
	Comparison

	suite   Suite
	labels  []string
	shipped []SuiteRun // of the agents that are not to be trained
}

// Compare resolves labels as [Contestants] does, for every task. The overrides may have only agent.* keys and
// env.control. An agent whose results ship with the suite is trained only if they change it, or under retrain.
// The caller fills in Dir and Parallel.
func (s Suite) Compare(labels []string, overrides settings.Values, retrain bool) (SuiteComparison, error) {
	if err := checkLabels(labels); err != nil {
		return SuiteComparison{}, err
	}
	for _, key := range overrides.Keys() {
		if !strings.HasPrefix(key, "agent.") && key != "env.control" {
			return SuiteComparison{}, input.Errorf("the suite fixes %s: only agent.* and env.control can be set", key)
		}
	}
	if len(labels) == 0 && (retrain || len(overrides) > 0) {
		return SuiteComparison{}, input.Errorf("there is no agent to train: name one with --agents")
	}
	shipped, err := s.shipped()
	if err != nil {
		return SuiteComparison{}, err
	}
	c := SuiteComparison{Seeds: s.Seeds, suiteID: s.ID(), suite: s}
	for _, label := range labels {
		label = strings.TrimSpace(label)
		c.labels = append(c.labels, label)
		contestants, err := s.contestants(label, overrides)
		if err != nil {
			return SuiteComparison{}, err
		}
		own := func(run SuiteRun) bool { return run.Agent == label }
		values := contestants[0].Config.Values()
		changed := slices.ContainsFunc(overrides.Keys(), func(key string) bool { return values[key] != nil })
		if retrain || changed || !slices.ContainsFunc(shipped, own) {
			c.Contestants, shipped = append(c.Contestants, contestants...), slices.DeleteFunc(shipped, own)
		}
	}
	c.shipped = shipped
	for _, run := range shipped {
		c.shown = append(c.shown, run.Agent)
	}
	return c, checkAgentKeys(c.Contestants, overrides)
}

// contestants returns an agent on each task that it can play, of which there is at least one.
func (s Suite) contestants(label string, overrides settings.Values) (list []Contestant, err error) {
	var refusal error
	for _, task := range s.Tasks {
		own := overrides.With("run.", settings.Values{"env": task.Env, "steps": s.Steps, "seed": 1})
		c, err := newContestant(label, own, true)
		if errors.Is(err, agents.ErrUnsupported) {
			refusal = cmp.Or(refusal, err)
			continue
		} else if err != nil {
			return nil, err
		}
		if c.departures, err = departures(c); err != nil {
			return nil, err
		}
		c.folder = strings.Join([]string{label, s.ID(), task.Env}, " ")
		list = append(list, c)
	}
	if list == nil {
		return nil, refusal
	}
	return list, nil
}

// dropTask deletes the settings of a table that define a task, and refuses those that would change it, if the user
// has named the table. So a file from a search or a run, which describes its environment in full, serves on every task.
func dropTask(envID string, table settings.Values, named bool) error {
	if made, ok := table["run.env"]; ok {
		envID = fmt.Sprint(made)
	}
	for _, f := range envFields(envID) {
		key := "env." + f.Key
		value, ok := table[key]
		if !ok || !definesTask(f) {
			continue
		}
		converted, err := f.Convert(value)
		if named && (err != nil || settings.Text(converted) != settings.Text(f.Value)) {
			return input.Errorf("the suite fixes %s, which this table sets to %v", key, value)
		}
		delete(table, key)
	}
	return nil
}

// departures lists what a model-free agent meets otherwise than one without a table, under the same control.
func departures(c Contestant) (list []string, err error) {
	if c.UsesModel {
		return nil, nil
	}
	usual, err := entry{overrides: settings.Values{
		"run.agent": floorLabel, "run.env": c.Config.Env, "env.control": c.Control,
	}}.resolve()
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"observation", "reward", "echo"} {
		if c.setting(key) != usual.setting(key) {
			list = append(list, fmt.Sprintf("the %s %s", key, c.setting(key)))
		}
	}
	if c.EpisodeSteps != usual.EpisodeSteps {
		list = append(list, fmt.Sprintf("episodes of %d steps", c.EpisodeSteps))
	}
	if c.Config.Courses != "" {
		list = append(list, "the curriculum "+c.Config.Courses)
	}
	return list, nil
}

// Run trains what the folder does not hold yet, and writes the CSV files and the report, as [Comparison.Run] does.
func (c SuiteComparison) Run(ctx context.Context) (board *Leaderboard, err error) {
	err = c.train(ctx, func(trained Comparison, records []Record) error {
		var runs []SuiteRun
		for i, record := range records {
			_, config := trained.run(i)
			runs = append(runs, c.suite.newRun(trained.Contestants[i/c.Seeds], config, record))
		}
		board = newLeaderboard(c.suite, c.labels, slices.Concat(runs, c.shipped))
		return trained.save(board.page(c.Command), map[string]writer{
			summaryFile: csvWriter(board.Summary()), runsFile: csvWriter(board.runs()),
			improvementFile: csvWriter(board.Improvements()), resultsFile: resultsWriter(runs),
		})
	})
	return board, err
}
