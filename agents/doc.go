// Package agents defines what an agent is, and keeps the registry of them.
//
// An agent needs two methods and one call to [Register]. Everything more is a small optional interface.
package agents
