// Package beam is the planner "beam": beam search over a gyroscope's three rates, on all cores.
//
// It opens with a search on the shaped potential. Later openings search only the first half, for atoms in two
// fast arms, and play it backwards as the second, which brings the arms together again. After each opening it
// searches windows of the protocol again, rating every node by the exact objective after the rest of the protocol.
package beam
