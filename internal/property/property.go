// Package property runs property-based tests from a fixed seed, so that every run checks the same cases.
// RAPID_SEED=N in the environment chooses other cases, and RAPID_SEED=0 random ones.
package property

import (
	"cmp"
	"flag"
	"os"

	"pgregory.net/rapid"
)

func init() {
	if err := flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")); err != nil {
		panic(err)
	}
}

// Check is [rapid.Check], whose seed is random unless this package is linked in.
var Check = rapid.Check
