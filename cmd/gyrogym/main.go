// Command gyrogym designs quantum sensors by reinforcement learning. Run `gyrogym --help` for its subcommands.
package main

import "github.com/gyrogym/gyrogym/cli"

func main() { cli.Main() }
