package registry

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// loose is a JSON value as text. Publishers write numbers and booleans where strings belong, and
// one such field must not make a whole package unreadable. Null, arrays and objects are "".
type loose string

func (l *loose) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if kind := d.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err == nil {
		*l = loose(token.String())
	}
	return err
}

// set reports whether a flag, or a message that stands for one, is on.
func (l loose) set() bool { return l != "" && l != "false" }

// time returns the zero time for what is not a date.
func (l loose) time() time.Time {
	t, _ := time.Parse(time.RFC3339, string(l))
	return t
}
