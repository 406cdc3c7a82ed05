// Package shell writes command lines that can be pasted into a shell.
package shell

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// formula matches where a spreadsheet that opens a file with the line in it would start a cell with a formula.
// The next word may start one, too.
var formula = regexp.MustCompile(`([,;])([\s\pZ"]*(?:[=+@-]|$))`)

// Join returns the words as one line, each quoted if a POSIX shell would otherwise act on it. Quotes that a shell
// ignores keep the line text in a spreadsheet.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plain.MatchString(word) && !formula.MatchString(word):
			quoted[i] = word
		case strings.ContainsFunc(word, unicode.IsControl):
			escaped := strconv.Quote(word)
			escaped = strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`)
			quoted[i] = "$'" + formula.ReplaceAllString(escaped, "$1'$$'$2") + "'"
		default:
			quoted[i] = "'" + formula.ReplaceAllString(strings.ReplaceAll(word, "'", `'\''`), "$1''$2") + "'"
		}
	}
	return strings.Join(quoted, " ")
}
