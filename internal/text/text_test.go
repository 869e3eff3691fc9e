package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/text"
)

func TestInert(t *testing.T) {
	if got, want := text.Inert("é 語\x1b[2J\n\u202e\U000e0041\x9b"), `é 語\x1b[2J\n\u202e\U000e0041`+"\ufffd"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEscapeJSONKeepsTheValue(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		data, _ := json.Marshal(want)
		data = text.EscapeJSON(data)
		var got string
		if err := json.Unmarshal(data, &got); err != nil || got != want || strings.ContainsFunc(string(data), text.Hidden) {
			t.Fatalf("%s gives %q, %v", data, got, err)
		}
	})
}

func TestShellWord(t *testing.T) {
	for word, want := range map[string]string{"a/b@1": "a/b@1", "": "''", "a b": "'a b'", "a;b": "'a;b'", "it's": `'it'\''s'`} {
		if got := text.ShellWord(word); got != want {
			t.Errorf("ShellWord(%q) = %s", word, got)
		}
	}
}

func TestUnmarshalGivesTheLineAndNoValue(t *testing.T) {
	for data, want := range map[string]string{
		"\ufeff{\r\n\"a\": \"b\"}": "<nil>", "{\n\"a\": secret}": "broken JSON on line 2", "{\n\n\"a\": 1}": "a value of the wrong kind on line 3", "": "broken JSON on line 1",
	} {
		if err := text.Unmarshal([]byte(data), new(map[string]string)); fmt.Sprint(err) != want {
			t.Errorf("%q: %v", data, err)
		}
	}
}
