// Package cli is the gyrogym command line.
//
// A program that registers its own agents or environments and then calls [Main] gets every subcommand,
// with the built-in agents and environments beside its own.
package cli
