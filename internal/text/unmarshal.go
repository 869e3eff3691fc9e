package text

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Unmarshal reads a user's JSON file. Its error gives the line, and quotes nothing: the file may hold a secret.
func Unmarshal[T any](data []byte, into *T) error {
	data = Decode(data)
	err := json.Unmarshal(data, into)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("broken JSON on line %d", line(syntax.ByteOffset))
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("a value of the wrong kind on line %d", line(meaning.ByteOffset))
	} else if err != nil {
		return errors.New("the JSON ends too early")
	}
	return nil
}
