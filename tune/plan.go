package tune

import (
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/gyrogym/gyrogym/settings"
	"github.com/gyrogym/gyrogym/train"
)

// The choices in a [Plan].
const (
	ObjectiveFinal = "final" // the score of the final policy
	ObjectiveBest  = "best"  // that of the best episode

	SamplerTPE    = "tpe"
	SamplerRandom = "random"

	PrunerHalving = "halving" // only the better half passes each rung
	PrunerMedian  = "median"  // the same against the median, at more rungs, after five trials
	PrunerNone    = "none"
)

// A Plan is what a study searches, and how. It cannot change once the study has begun.
type Plan struct {
	// Config has the budget of a run, and the starting settings, which compete too. Its seed is not used.
	Config train.Config `toml:"-"`
	Space  Space        `toml:"-"`

	Seed      int    `range:"[0,1e12)"`
	Seeds     int    `range:"[1,32]"` // that a trial averages
	Objective string `choices:"final,best"`
	Sampler   string `choices:"tpe,random"`
	Pruner    string `choices:"halving,median,none"`
}

// MaxParallel is the most trials at a time. With it, only the workers limit a search through Temporal.
const MaxParallel = 10000

// Limits says how far a study goes. They may differ from one opening of it to the next.
type Limits struct {
	Trials     int `range:"[1,10000]"` // in all, finished or pruned
	Parallel   int `range:"[1,10000]"` // at a time
	Finalists  int `range:"[1,100]"`
	FreshSeeds int `range:"[1,100]"`
}

// Every trial trains on the same seeds. Neither they nor the fresh ones are the small seeds that people type.
func (p Plan) trialSeeds() []int      { return count(1000*p.Seed, p.Seeds) }
func (p Plan) freshSeeds(n int) []int { return count(1000*p.Seed+500, n) }

func count(from, n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// settingsWith returns every setting of a run but its seed, as text.
func (p Plan) settingsWith(params map[string]string) map[string]string {
	texts := map[string]string{}
	for key, value := range p.Config.Values() {
		texts[key] = settings.Text(value)
	}
	fields, _ := fieldsOf(p.Config) // it has been resolved
	for _, f := range fields {
		if text, searched := params[f.Key]; searched && f.Or != "" && text != "0" {
			texts["agent."+f.Or] = "0" // it takes that one's place
		}
	}
	maps.Copy(texts, params)
	delete(texts, "run.seed")
	return texts
}

// start returns the searched settings as Config has them.
func (p Plan) start() map[string]string {
	params, values := map[string]string{}, p.Config.Values()
	for _, d := range p.Space {
		params[d.Key] = settings.Text(values[d.Key])
		if x, ok := values[d.Key].(float64); ok && d.Whole && x == math.Trunc(x) {
			params[d.Key] = whole(x) // as a trial would have it
		}
	}
	return params
}

// identity describes the plan, setting by setting.
func (p Plan) identity() map[string]string {
	ranges := map[string]string{}
	var searched strings.Builder
	for _, d := range p.Space {
		ranges[d.Key] = d.String()
		searched.WriteString(" " + d.Key)
	}
	texts := p.settingsWith(ranges)
	texts["the space"] = searched.String()
	for key, value := range settings.Of(p) {
		texts["--"+key] = fmt.Sprint(value)
	}
	return texts
}

// unstated returns what a study's trials had for a setting that is newer than the study: the default.
func (p Plan) unstated() (map[string]string, error) {
	agent, err := p.Config.AgentEntry()
	if err != nil {
		return nil, err
	}
	names := settings.Values{"run.env": p.Config.Env, "run.agent": p.Config.Agent}
	defaults, err := train.ResolveScript(agent, nil, names)
	if err != nil {
		return nil, err
	}
	defaults.Budget = train.Budget{}
	return Plan{Config: defaults}.settingsWith(nil), nil
}
