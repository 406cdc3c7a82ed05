package table

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gyrogym/gyrogym/internal/input"
)

// MaxBytes is the size of the largest table.
const MaxBytes = 256 << 20

// separators are tried in this order. A space stands for any run of blanks.
const separators = ";\t, "

// A line is a row of the file that holds something.
type line struct {
	number  int
	text    string // without the # of a comment
	comment bool
	unended bool // the file stops without a line end
}

// lines walks through a text. A copy goes on from the same place.
type lines struct {
	rest   string
	number int
}

func readLines(r io.Reader, name string) (lines, error) {
	var text strings.Builder
	decoded := transform.NewReader(r, encoding.BOMOverride(transform.Nop))
	if _, err := io.Copy(&text, io.LimitReader(decoded, MaxBytes+1)); err != nil {
		return lines{}, input.Errorf("reading %s: %w", name, err)
	}
	if text.Len() > MaxBytes {
		return lines{}, input.Errorf("%s is larger than the limit of %d MiB for a table", name, MaxBytes>>20)
	}
	return lines{rest: strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n")}, nil
}

// spreadsheetError matches cells such as #N/A and #DIV/0!, whose rows must not vanish as comments.
var spreadsheetError = regexp.MustCompile(`^"?#(N/A|[A-Z/0]+[!?])`)

func (l *lines) next() (line, bool) {
	for l.rest != "" {
		text, rest, ended := strings.Cut(l.rest, "\n")
		l.rest = rest
		l.number++
		text = strings.Map(plainBlank, text)
		bare := strings.Trim(text, separators)
		switch {
		case strings.Trim(bare, separators+`"`) == "" || strings.HasPrefix(bare, "```"):
		case !strings.HasPrefix(strings.TrimPrefix(bare, `"`), "#") || spreadsheetError.MatchString(bare):
			return line{l.number, text, false, !ended}, true
		case bare[0] == '"': // a comment that has been through a spreadsheet
			bare = strings.ReplaceAll(strings.Trim(bare, separators+`"`), `""`, `"`)
			fallthrough
		default:
			return line{l.number, strings.TrimLeft(bare, "# "), true, !ended}, true
		}
	}
	return line{}, false
}

// plainBlank makes a space of a no-break or other blank, and drops what has no width, such as the byte-order
// mark of a second file.
func plainBlank(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r) && r != '\u00ad': // a soft hyphen may be shown as a minus
		return -1
	}
	return r
}

// split appends the cells of a row to dst, up to the last that holds something or to a trailing comment.
func split(dst []string, text string, separator rune) []string {
	switch {
	case strings.Contains(text, `"`):
		if separator == ' ' {
			text = strings.Join(strings.Fields(text), " ")
		}
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		cells, _ := reader.Read() // with lazy quotes, one line cannot fail
		dst = append(dst, cells...)
	case separator == ' ':
		for cell := range strings.FieldsSeq(withoutComment(text)) {
			dst = append(dst, cell)
		}
	default:
		for cell := range strings.SplitSeq(withoutComment(text), string(separator)) {
			dst = append(dst, cell)
		}
	}
	for i := range dst {
		dst[i] = strings.TrimSpace(dst[i])
	}
	for len(dst) > 0 && dst[len(dst)-1] == "" {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func withoutComment(text string) string {
	row, _, _ := strings.Cut(text, " # ")
	return row
}

func errorAt(name string, line int, format string, args ...any) error {
	return input.Errorf("%s, line %d: "+format, append([]any{name, line}, args...)...)
}
