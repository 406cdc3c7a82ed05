// Package nn holds dense networks, their optimisers, and their weights as safetensors.
//
// A batch is a flat slice with one row per sample. A step of learning is [Network.Forward], then
// [Network.Backward] with the loss's gradient by the outputs, then [Optimizer.Step]. The same code runs on
// the native back end and on libtorch (package nn/torch). On the native one, equal inputs give equal bits
// whatever the number of cores, and small networks allocate nothing once they have seen their largest batch.
//
// Nothing here is safe for concurrent use. A slice of the wrong length is a mistake in the program, and panics.
package nn
