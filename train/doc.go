// Package train joins an agent to an environment: it resolves their settings, runs the one training loop under
// a budget, and keeps the run in a folder from which it can be resumed exactly.
//
// [Resolve] gives a [Config], [New] a [Run] in memory, and [Create] or [Open] a [Folder] around one.
package train
