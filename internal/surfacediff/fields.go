package surfacediff

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// maxDepth is where values stop being taken apart, since each level reads all that is below it again.
const maxDepth = 24

// fields compares two canonical values, either of which may be absent.
func fields(path []string, a, b []byte) []Field {
	if bytes.Equal(a, b) {
		return nil
	}
	// A new item is shown member by member, and new parameters one by one.
	opens := len(path) == 0 || slices.Equal(path, []string{"arguments"}) || slices.Equal(path, []string{"inputSchema", "properties"})
	inA, inB := parts(path, a), parts(path, b)
	both := inA != nil && inB != nil && a[0] == b[0]
	var found []Field
	if len(path) < maxDepth && (both || opens && (a == nil || b == nil)) {
		for _, key := range keys(inA, inB) {
			found = append(found, fields(append(slices.Clip(path), key), inA[key], inB[key])...)
		}
	}
	if found == nil {
		return []Field{field(path, a, b)}
	}
	return found
}

// parts returns the members of an object or the elements of an array of objects, and otherwise nil.
func parts(path []string, value []byte) map[string][]byte {
	all := map[string][]byte{}
	switch {
	case bytes.HasPrefix(value, []byte("{")):
		for key, member := range frame.Members(value) {
			all[string(key)] = member
		}
	case bytes.HasPrefix(value, []byte("[{")):
		for i, element := range frame.Elements(value) {
			key := strconv.Itoa(i)
			if slices.Equal(path, []string{"arguments"}) {
				key = frame.Text(frame.Get(element, "name"))
			}
			if all[key] != nil {
				return nil
			}
			all[key] = element
		}
	default:
		return nil
	}
	return all
}

func field(path []string, a, b []byte) Field {
	f := Field{Path: strings.Join(path, "."), Aspect: Other, Kind: kindOf(a, b), Old: string(a), New: string(b)}
	if len(path) == 0 {
		return f
	}
	switch {
	case path[0] == "annotations":
		f.Aspect = Annotation
	case path[0] == "arguments" && len(path) > 1:
		f.Aspect, f.Parameter = Parameter, path[1]
	case path[0] == "inputSchema" && len(path) > 2 && path[1] == "properties":
		f.Aspect, f.Parameter = Parameter, path[2]
	case path[0] == "inputSchema", path[0] == "arguments":
		f.Aspect = Parameter
	}
	isText := func(value []byte) bool { return value == nil || value[0] == '"' }
	if slices.Contains([]string{"description", "title", "instructions"}, path[len(path)-1]) && isText(a) && isText(b) {
		f.Aspect, f.Old, f.New = Prose, frame.Text(a), frame.Text(b)
	}
	return f
}
