// Package settings fills plain structs from keys and values, as they come from a table, a file or --set.
//
// A field's tags describe it:
//
//	toml:"learning_rate"       its key; by default the field's name in snake case
//	help:"Adam's step size"    one line for `gyrogym list`
//	range:"(0,1]"              the valid interval of a number, or of each number in a list
//	choices:"adam,sgd"         the valid strings
//	file:"true"                a string that is no choice names a file, of which a run folder keeps a copy
//	grid:"true"                an environment's setting of its search grid, which changes no converged score
//	search:"log:1e-4,1e-2"     its default search space: linear:, log:, int: or choice:
//	si:"time"                  the dimension of a lattice's setting, which lets it be typed with a unit
//	or:"anneal_steps"          a key that says the same in another way: giving one makes the other 0
//
// A struct's [Needs] say which of its settings others can switch off.
//
// Fields are bools, ints, float64s, strings or slices of these. The fields of an embedded struct count as
// the outer struct's own.
package settings
