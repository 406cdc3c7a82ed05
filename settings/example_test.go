package settings_test

import (
	"fmt"

	"github.com/gyrogym/gyrogym/settings"
)

func ExampleApply() {
	type Settings struct {
		LearningRate float64 `range:"(0,1]"`
		Hidden       []int
	}
	defaults := Settings{LearningRate: 1e-3, Hidden: []int{64, 64}}
	fmt.Println(settings.Apply(defaults, "agent.", settings.Values{"hidden": "32,16"}))
	_, err := settings.Apply(defaults, "agent.", settings.Values{"learningrate": 0.1})
	fmt.Println(err)
	// Output:
	// {0.001 [32 16]} <nil>
	// unknown setting "agent.learningrate": did you mean "agent.learning_rate"?
}
