// Package shell writes command lines that can be pasted into a shell.
package shell

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join returns the words as one line, each quoted if a POSIX shell would otherwise act on it.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plain.MatchString(word):
			quoted[i] = word
		case strings.ContainsFunc(word, unicode.IsControl):
			escaped := strconv.Quote(word)
			quoted[i] = "$'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`) + "'"
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
