package lock_test

import (
	"bytes"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/lock"
)

var schemaPath = filepath.Join(testkit.Root(), "schema", "mcpm.schema.json")

func compileSchema(t *testing.T, pointer string) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaPath + pointer)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemaAndManualHaveEveryKey(t *testing.T) {
	manual := string(testkit.Read(t, testkit.Root(), "docs", "config.md"))
	for pointer, typ := range map[string]reflect.Type{
		"":                          reflect.TypeFor[lock.Manifest](),
		"#/definitions/policy":      reflect.TypeFor[lock.Policy](),
		"#/definitions/server":      reflect.TypeFor[lock.Server](),
		"#/definitions/setup":       reflect.TypeFor[lock.Setup](),
		"#/definitions/variable":    reflect.TypeFor[lock.Env](),
		"#/definitions/permissions": reflect.TypeFor[lock.Permissions](),
		"#/definitions/oauth":       reflect.TypeFor[lock.OAuth](),
		"#/definitions/waiver":      reflect.TypeFor[lock.Waiver](),
	} {
		var keys []string
		for _, f := range reflect.VisibleFields(typ) {
			if key, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); key != "" && key != "-" {
				keys = append(keys, key)
				if !strings.Contains(manual, key+"`") {
					t.Errorf("docs/config.md lacks the key %s", key)
				}
			}
		}
		slices.Sort(keys)
		if got := slices.Sorted(maps.Keys(compileSchema(t, pointer).Properties)); !slices.Equal(got, keys) {
			t.Errorf("%s has %v, but %s has %v", pointer, got, typ, keys)
		}
	}
}

func TestManualExamplesFitParserAndSchema(t *testing.T) {
	schema := compileSchema(t, "")
	examples := strings.Split(string(testkit.Read(t, testkit.Root(), "docs", "config.md")), "```yaml\n")[1:]
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		parse(t, example)
		var value any
		if err := yaml.Unmarshal([]byte(example), &value); err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(value)
		if err == nil {
			value, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		}
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%v\n%s", err, example)
		}
	}
	if len(examples) == 0 {
		t.Error("the manual has no example")
	}
}
