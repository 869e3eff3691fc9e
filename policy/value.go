package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/go-json-experiment/json/jsontext"
)

// A value is one of Cedar's, a [fraction] or an [*object]. Nil is JSON's null, which counts as absent.
type value interface{ String() string }

// A fraction is a number that is no Long: it is not whole, or too large.
type fraction float64

func (f fraction) String() string { return strconv.FormatFloat(float64(f), 'g', -1, 64) }

// An object is a JSON object whose members are converted only when a rule reads them, so that a
// huge one which no rule reads costs one scan.
type object struct {
	raw     []byte
	members map[string]*member
}

type member struct {
	raw   []byte
	value value
}

func (*object) String() string { return "a record" }

// newDecoder accepts all that a JavaScript or Python tool would.
func newDecoder(raw []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// newObject indexes raw. Any JSON but an object has no members. Of two with one name the last counts.
func newObject(raw []byte) (*object, error) {
	o := &object{raw: raw, members: map[string]*member{}}
	if jsontext.Value(raw).Kind() != '{' {
		return o, nil
	}
	d := newDecoder(raw)
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var token jsontext.Token
		if token, err = d.ReadToken(); err != nil {
			break
		}
		name := token.String()
		var v jsontext.Value
		if v, err = d.ReadValue(); v.Kind() == 'n' {
			delete(o.members, name)
		} else {
			end := int(d.InputOffset())
			o.members[name] = &member{raw: raw[end-len(v) : end]}
		}
	}
	return o, err
}

func (o *object) get(name string) value {
	m := o.members[name]
	if m == nil {
		return nil
	}
	if m.value == nil {
		m.value, _ = decodeValue(m.raw) // newObject has checked the syntax
	}
	return m.value
}

func (o *object) text(name string) (string, bool) {
	if m := o.members[name]; m == nil || m.value == nil && m.raw[0] != '"' {
		return "", false
	}
	s, ok := o.get(name).(types.String)
	return string(s), ok
}

// objectOf makes an object from names and strings, in turn.
func objectOf(pairs ...string) *object {
	c := &object{members: map[string]*member{}}
	for i := 0; i < len(pairs); i += 2 {
		c.members[pairs[i]] = &member{value: types.String(pairs[i+1])}
	}
	return c
}

func decodeValue(raw []byte) (value, error) {
	switch jsontext.Value(raw).Kind() {
	case '{':
		return newObject(raw)
	case '"':
		s, _ := jsontext.AppendUnquote(nil, bytes.TrimSpace(raw)) // mends what is not UTF-8
		return types.String(s), nil
	}
	return readValue(newDecoder(raw))
}

// readValue converts the next value whole.
func readValue(d *jsontext.Decoder) (value, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case 'n':
		return nil, nil
	case 't', 'f':
		return types.Boolean(token.Bool()), nil
	case '"':
		return types.String(token.String()), nil
	case '0':
		if n, err := strconv.ParseInt(token.String(), 10, 64); err == nil {
			return types.Long(n), nil
		}
		f, _ := strconv.ParseFloat(token.String(), 64) // out of range is an infinity, which compares rightly
		return number(f), nil
	default:
		return readCollection(d, kind == '{')
	}
}

func readCollection(d *jsontext.Decoder, named bool) (value, error) {
	var elements []types.Value
	members := types.RecordMap{}
	for d.PeekKind() != ']' && d.PeekKind() != '}' {
		var name string
		if named {
			token, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			name = token.String()
		}
		switch v, err := readValue(d); {
		case err != nil:
			return nil, err
		case v == nil:
		case named:
			members[types.String(name)] = toCedar(v)
		default:
			elements = append(elements, toCedar(v))
		}
	}
	_, err := d.ReadToken()
	if named {
		return types.NewRecord(members), err
	}
	return types.NewSet(elements...), err
}

func number(f float64) value {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return types.Long(f)
	}
	return fraction(f)
}

// toCedar gives the nearest Cedar value: a fraction is a decimal if it fits one, and else its text.
func toCedar(v value) types.Value {
	switch v := v.(type) {
	case fraction:
		if d, err := types.ParseDecimal(v.String()); err == nil {
			return d
		}
		return types.String(v.String())
	case *object:
		if v.raw != nil {
			whole, _ := readValue(newDecoder(v.raw))
			if record, ok := whole.(types.Record); ok {
				return record
			}
		}
		members := types.RecordMap{}
		for name := range v.members {
			members[types.String(name)] = toCedar(v.get(name))
		}
		return types.NewRecord(members)
	}
	return v.(types.Value)
}

func toFloat(v value) (float64, bool) {
	switch v := v.(type) {
	case types.Long:
		return float64(v), true
	case types.Decimal:
		return v.Float(), true
	case fraction:
		return float64(v), true
	}
	return 0, false
}

// compareNumbers orders Longs, decimals and fractions among each other.
func compareNumbers(a, b value) (order int, ok bool) {
	x, xLong := a.(types.Long)
	y, yLong := b.(types.Long)
	if xLong && yLong {
		return cmp.Compare(x, y), true
	}
	f, fOK := toFloat(a)
	g, gOK := toFloat(b)
	return cmp.Compare(f, g), fOK && gOK
}

func equal(a, b value) bool {
	if order, ok := compareNumbers(a, b); ok {
		return order == 0
	}
	return toCedar(a).Equal(toCedar(b))
}

// errUnknown is the result of reading the input of a call that has not been made yet.
var errUnknown = errors.New("depends on the input")

func wrongType(want string, got value) error {
	return fmt.Errorf("expected %s, got %s", want, typeName(got))
}

// typeName never shows the value, which may be a secret.
func typeName(v value) string {
	switch v.(type) {
	case types.String:
		return "a string"
	case types.Boolean:
		return "a boolean"
	case types.Long, types.Decimal, fraction:
		return "a number"
	case types.Set:
		return "a set"
	case types.Record, *object:
		return "a record"
	case types.EntityUID:
		return "an entity"
	}
	return "another type"
}
