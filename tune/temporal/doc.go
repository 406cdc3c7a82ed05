// Package temporal runs a study's trials on other machines, through a Temporal server.
//
// Each job is a workflow with one activity, [tune.Job.Run]. The search hosts the workflows, and [Work] the
// activities. A trial asks whether to go on with an Update, which the search answers from its study. A workflow's ID
// follows from its job, so a search that is started again finds the results that it missed.
// [Server.Cancel] ends the jobs of one that is stopped for good.
package temporal
