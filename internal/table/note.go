package table

import (
	"regexp"
	"strings"
)

// A Note is a "# key = value" line, anywhere in the file; a colon may stand for the equals sign.
// Above the rows the # may be left out. Its key is in lower case.
type Note struct {
	Key, Value string
	Line       int
	Unsigned   bool // it has no equals sign, as in "depth,10" or "# depth 10", so it may be prose
}

const (
	// padding may surround a key: blanks, a spreadsheet's separators and quotes, and bytes that are not UTF-8.
	padding = `[\s,;"'\x{FFFD}]*`
	keyName = `[\pL_][\pL\pN_. -]*?(?: *[(\[][^)\]]*[)\]])?` // perhaps with a unit in brackets
)

var (
	signedNote   = regexp.MustCompile(`^` + padding + `(` + keyName + `)` + padding + `[=:][\s,;]*(.*?)[\s,;]*$`)
	unsignedNote = regexp.MustCompile(`^` + padding + `(` + keyName + `)` +
		`(?:"? *[,;\t]` + padding + `(.+?)| +(\S+?))[\s,;"]*$`)
)

// addNote keeps a line that has the form of a note.
func (t *Table) addNote(l line) {
	if match := signedNote.FindStringSubmatch(l.text); match != nil {
		t.Notes = append(t.Notes, Note{strings.ToLower(match[1]), match[2], l.number, false})
	} else if match := unsignedNote.FindStringSubmatch(l.text); match != nil {
		t.Notes = append(t.Notes, Note{strings.ToLower(match[1]), match[2] + match[3], l.number, true})
	}
}
