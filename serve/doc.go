// Package serve lets another process play the registered environments, over a pair of byte streams.
//
// A message is a byte for its kind, the length of its body as a little-endian uint32, and the body. Each
// request gets one reply. docs/python.md describes the bodies.
package serve
