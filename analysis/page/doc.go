// Package page shows the results of packages analysis and lab, as tables and plots. It simulates nothing.
//
// Wherever a function takes units that are not nil, its axes are in SI units.
package page
