// Package count finds the atoms in each momentum order of absorption images, with the camera's error in each count.
//
// The share of the probe that passes a pixel is modelled as
//
//	T = e^(−B)·[u + (1 − u)·e^(−D)],    D = Σₙ (Nₙ·pₙ + Hₙ·hₙ) + wide thermal cloud
//
// where B is a plane and some plane waves (the fringes), u the light that no cloud absorbs, pₙ the profile of order n,
// and hₙ that of the thermal halo around it. Each shot has its own Nₙ, Hₙ, positions, sizes, wide cloud and B. The
// profiles, u and the noise are learned from the shots together. An order's count is Nₙ plus the residual summed over
// the order, so the model only has to be right where clouds overlap or saturate.
package count
