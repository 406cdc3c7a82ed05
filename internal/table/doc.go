// Package table reads numeric tables as people save them, and writes CSV that is safe in a spreadsheet.
//
// A table may have a byte-order mark, any line ends, commas, semicolons, tabs or spaces between its cells,
// decimal commas, quotes, empty rows, # comments and a title. Whatever is ambiguous or damaged is an
// input error that names the file and the line.
package table
