// Package pyagent makes an agent of any Python file with a function train(make_env, steps, seed), as
// docs/python.md describes. Importing it lets [agents.Lookup] take such a file's path.
//
// The script runs in a process of its own. Each of its environments is a connection to a Unix socket in a temporary
// folder, and speaks the protocol of package serve. The requests of all connections are answered one at a time,
// by the goroutine that trains.
package pyagent
