// Package torch is the libtorch back end of package nn, on github.com/sugarme/gotch. Importing it makes
// agent.backend = "torch" work, and its Register lets a gotch module of your own be an agent's network.
//
// It is empty without the build tag torch. The script scripts/with-libtorch installs libtorch and sets the tag.
//
// libtorch computes the outputs and the gradients. The optimisers stay those of package nn, so weights and
// checkpoints move between the back ends.
package torch
