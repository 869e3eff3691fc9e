package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
)

var cases = []struct {
	in   string
	want error
}{
	{`{"jsonrpc":"2.0","id":7,"method":"tools\/call","params":{"name":"a","arguments":{"n":-1.5e+300}}}`, nil},
	{" {\"id\" : 7 , \"result\" : {\"a\":1,\"A\":2,\"structuredContent\":{\"name\":1,\"Name\":2}}}\r\n", nil},
	{`{"id":7,"result":["\ud83d","\ud83d\ude00 \\\" é and a longer\ttail\\",123456789012345678901234567890]}`, nil},
	{`{"id":7,"params":{"arguments":{"env":{"http_proxy":"","HTTP_PROXY":""}}}}`, nil},
	{`{"id":7,"method":"a","method":"b"}`, ErrAmbiguous},
	{`{"result":{"x":[{"a":1,"\u0061":2}]},"id":7}`, ErrAmbiguous},
	{`{"id":7,"Method":"tools/call"}`, ErrAmbiguous},
	{`{"id":7,"method":["tools/call"]}`, ErrAmbiguous},
	{`{"id":7,"paramſ":{}}`, ErrAmbiguous},
	{`{"id":7,"params":{"name":"a","NAME":"b"}}`, ErrAmbiguous},
	{`{"id":7,"params":{"arguments":{"path":"a","Path":"b"}}}`, ErrAmbiguous},
	{`{"id":7,"result":{"tools":[{"name":"a","Description":"b"}]}}`, ErrAmbiguous},
	{`{"id":7,"result":{"inputRequests":{"a":{"METHOD":"b"}}}}`, ErrAmbiguous},
	{"{\"result\":\"\xff\",\"id\":7}", ErrAmbiguous},
	{`{"result":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth) + `,"id":7}`, ErrTooDeep},
	{`{"id":7,"result":"cut`, ErrSyntax},
	{`{"id":7,"result":01}`, ErrSyntax},
	{`{"id":7,"result":"\x"}`, ErrSyntax},
	{`{"id":7}{}`, ErrSyntax},
}

func TestScan(t *testing.T) {
	var s Scanner
	for _, c := range cases {
		if m, err := s.Scan([]byte(c.in)); !errors.Is(err, c.want) || string(m.ID) != "7" {
			t.Errorf("%.80s: got id %s and %v, want %v", c.in, m.ID, err, c.want)
		}
	}
}

func TestTooLargeKeepsItsID(t *testing.T) {
	data := make([]byte, MaxSize+1)
	copy(data, `{"id":"a","result":"`)
	if m, err := new(Scanner).Scan(data); !errors.Is(err, ErrTooLarge) || string(m.ID) != `"a"` {
		t.Errorf("got id %s and %v", m.ID, err)
	}
}

func TestDuplicateAmongManyKeys(t *testing.T) {
	object := []byte("{")
	for i := range 1000 {
		object = fmt.Appendf(object, `"k%d":0,`, i)
	}
	for last, want := range map[string]error{`"k":0}`: nil, `"k500":0}`: ErrAmbiguous} {
		if _, err := new(Scanner).Scan(append(object, last...)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", last, err)
		}
	}
}

func TestScanAllocatesNothing(t *testing.T) {
	var s Scanner
	data := []byte(`{"id":1,"method":"tools/call","params":{"name":"a\n","arguments":{"é":[1,{"b":null}]}}}`)
	if n := testing.AllocsPerRun(10, func() { _, _ = s.Scan(data) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAgreesWithStandardParser(t *testing.T) {
	parts := rapid.SampledFrom([]string{"{", "}", "[", "]", ",", ":", `"`, `\`, `\u`, "d83d", `"id"`, "0", "-", "e", ".", " ", "null", "\x01", "é", ""})
	testkit.Property(t, func(t *rapid.T) {
		in := rapid.SampledFrom(cases).Draw(t, "case").in
		i := rapid.IntRange(0, len(in)-1).Draw(t, "at")
		in = in[:i] + parts.Draw(t, "part") + in[i+rapid.IntRange(0, 1).Draw(t, "cut"):]
		agree(t, []byte(in))
		agree(t, []byte("["+in+", "+in+"]"))
	})
}

func TestLongStringsAreUnescaped(t *testing.T) {
	parts := rapid.SampledFrom([]string{`\n`, `\\`, `\"`, `\u00e9`, `\ud83d`, `\ude00`, "u", "é", "]", strings.Repeat("word ", 5)})
	testkit.Property(t, func(t *rapid.T) {
		agree(t, []byte(`{"result":"`+strings.Join(rapid.SliceOfN(parts, 40, 400).Draw(t, "parts"), "")+`"}`))
	})
}

func FuzzScan(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.in))
	}
	f.Add([]byte(`[{"id":1}, 2,"a"]`))
	f.Add([]byte(`{"result":"` + strings.Repeat(`a line\n\\\"\ud83d\ude00`, 20) + `"}`))
	f.Fuzz(func(t *testing.T, data []byte) { agree(t, data) })
}

// agree holds the scanner to encoding/json for syntax and values, and to jsontext for duplicate keys.
func agree(t interface{ Fatalf(string, ...any) }, data []byte) {
	valid := json.Valid(data)
	if IsBatch(data) {
		var want []json.RawMessage
		got, err := Batch(data)
		whole := err == nil
		for _, element := range got {
			whole = whole && json.Valid(element)
		}
		if whole != valid && len(data) < 10000 || json.Unmarshal(data, &want) == nil && len(want) != len(got) {
			t.Fatalf("batch %q: got %q, %v", data, got, err)
		}
	}
	m, err := new(Scanner).Scan(data)
	if m.ID != nil && !json.Valid(m.ID) || valid && errors.Is(err, ErrSyntax) {
		t.Fatalf("%q: got id %q, %v", data, m.ID, err)
	}
	if err != nil {
		return
	}
	var want map[string]json.RawMessage
	if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) || !jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) {
		t.Fatalf("%q was accepted", data)
	}
	for key, got := range map[string][]byte{"id": m.ID, "params": m.Params, "result": m.Result, "error": m.Error} {
		if !bytes.Equal(got, want[key]) || !bytes.Equal(Get(data, key), got) {
			t.Fatalf("%q: %s is %q", data, key, got)
		}
	}
	for quoted := range Strings(data) {
		var text string
		if json.Unmarshal(quoted, &text) != nil || Text(quoted) != text || !bytes.HasPrefix(data[Offset(data, quoted):], quoted) {
			t.Fatalf("%q: %s reads as %q", data, quoted, Text(quoted))
		}
	}
}
