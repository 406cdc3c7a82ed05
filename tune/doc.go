// Package tune searches for an agent's best settings.
//
// A [Study] proposes trials from a [Space], prunes the weak ones, and scores its best few again on fresh seeds.
// It lives in one SQLite file, so opening it again resumes it. An [Executor] decides where a trial runs: [Local]
// in this process, and package temporal on other machines. Either way the trial is [Job.Run].
package tune
