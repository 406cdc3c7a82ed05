package env_test

import (
	"fmt"
	"log"

	"github.com/gyrogym/gyrogym/env"
	_ "github.com/gyrogym/gyrogym/env/classic"
	"github.com/gyrogym/gyrogym/settings"
)

func ExampleMake() {
	e, err := env.Make("Pendulum-v1", settings.Values{"max_steps": 2})
	if err != nil {
		log.Fatal(err)
	}
	e.Reset(1)
	for _, torque := range []float32{2, 3, -2} {
		step, err := e.Step([]float32{torque})
		fmt.Println(step.Truncated, err)
	}
	// Output:
	// false <nil>
	// false the action is outside the action space: [3] is not in Box(1)
	// true <nil>
}

func ExampleVector() {
	envs := make([]env.Env, 2)
	for i := range envs {
		var err error
		if envs[i], err = env.Make("CartPole-v1", settings.Values{"max_steps": 3}); err != nil {
			log.Fatal(err)
		}
	}
	v := env.NewVector(envs, 1)
	v.OnEpisode = func(e env.Episode) { fmt.Println("return", e.Return) }
	for range 4 {
		if _, err := v.Step([]float32{0, 1}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// return 3
	// return 3
}
