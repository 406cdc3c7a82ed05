// Package report makes self-contained, responsive HTML pages, and plots, from plain data.
//
// A Page is a list of sections, and a section a list of blocks: Text, Warning, Facts, Table, Plot and Images.
// All text is escaped. Pages hold no script and load nothing, and long series are thinned to what a
// screen can show; a plot's CSV always has every point.
//
// Progress is how a long computation reports while it runs.
package report
