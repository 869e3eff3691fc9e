package relay

import (
	"bytes"
	"maps"
	"slices"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/lock"
)

// A change is how an item differs from the approved one, from the mildest.
type change int

const (
	unchanged change = iota
	reworded
	reshaped
	added
	unlikeMCPM
	unreadable
	// unknown is for an item that is asked for, but neither approved nor listed.
	unknown
)

// A comparer compares what a server says with what a surface, which has references for paths and secrets, holds.
type comparer struct {
	hide, hideSecrets func(string) string
	// pinnedFolders are the folders of the first use, in which a server may have named a fixed path.
	folders, pinnedFolders mcp.Placeholders
	// oldest says that the session is of the one revision that has no annotations.
	oldest bool
}

func newComparer(all mcp.Placeholders) comparer {
	secrets, folders := secretsOf(all), maps.Clone(all)
	maps.DeleteFunc(folders, func(name, _ string) bool { return !mcp.IsFolder(name) })
	return comparer{hide: all.Hider(), hideSecrets: secrets.Hider(), folders: folders}
}

func secretsOf(all mcp.Placeholders) mcp.Placeholders {
	secrets := maps.Clone(all)
	maps.DeleteFunc(secrets, func(name, _ string) bool { return mcp.IsFolder(name) })
	return secrets
}

// mapped returns the canonical form of value with f applied to its strings, or nil if it has none.
func mapped(value []byte, f func(string) string) []byte {
	value, err := mcp.MapStrings(value, f)
	if err == nil && len(value) > 0 {
		value, err = canon.JSON(value)
	}
	if err != nil || len(value) == 0 {
		return nil
	}
	return value
}

// show returns an approved value as it is served.
func (c *comparer) show(approved []byte) []byte { return mapped(approved, c.folders.Show) }

// same reports whether a live value is the approved one. A path in it need not have become a
// reference: the surface may come from a machine where that was no special folder.
func (c *comparer) same(approved, live []byte) bool {
	if !present(approved) || !present(live) {
		return present(approved) == present(live)
	}
	approved, plain := mapped(approved, mcp.Placeholders(nil).Show), mapped(live, c.hideSecrets)
	return plain != nil && (bytes.Equal(approved, mapped(live, c.hide)) || bytes.Equal(approved, plain) ||
		bytes.Equal(c.show(approved), plain) || bytes.Equal(mapped(approved, c.pinnedFolders.Show), plain))
}

// within reports whether each member of live is approved. Older revisions leave members out.
func (c *comparer) within(approved, live []byte) bool {
	for key, value := range frame.Members(live) {
		if present(value) && !c.same(frame.Get(approved, string(key)), value) {
			return false
		}
	}
	return true
}

// structural lists the members that say how an item is used, not what it is for.
var structural = [...]string{"inputSchema", "outputSchema", "annotations", "arguments", "uriTemplate"}

// item compares a definition, which is live in a surface's form, with an approved item of the same
// name. If only its prose differs, it also returns the definition with the approved prose.
func (c *comparer) item(approved, live lock.Item, definition []byte) (change, []byte) {
	if bytes.Equal(approved.JSON, live.JSON) {
		return unchanged, nil
	}
	how, served := unchanged, definition
	for _, key := range keys(live.JSON, approved.JSON) {
		want, got := frame.Get(approved.JSON, key), frame.Get(definition, key)
		later := key == "title" || key == "icons" || key == "_meta" || key == "outputSchema" || key == "annotations" && c.oldest
		switch {
		case c.same(want, got), got == nil && later:
			// What a server adds for newer clients only is not missed by older ones.
		case slices.Contains(structural[:], key) && !c.same(withoutProse(want), withoutProse(got)):
			return reshaped, nil
		default:
			how, served = reworded, with(served, key, c.show(want))
		}
	}
	if how == unchanged {
		return unchanged, nil
	}
	return how, served
}

func keys(objects ...[]byte) []string {
	var all []string
	for _, object := range objects {
		for key := range frame.Members(object) {
			all = append(all, string(key))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// withoutProse drops titles and descriptions, at any depth. A property of either name holds an object, and stays.
func withoutProse(value []byte) []byte {
	var parts [][]byte
	switch {
	case bytes.HasPrefix(value, []byte("[")):
		for _, element := range frame.Elements(value) {
			parts = append(parts, withoutProse(element))
		}
		return array(parts)
	case bytes.HasPrefix(value, []byte("{")):
		for key, member := range frame.Members(value) {
			if member[0] != '"' || string(key) != "description" && string(key) != "title" {
				parts = append(parts, slices.Concat(mcp.Raw(string(key)), []byte(":"), withoutProse(member)))
			}
		}
		return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
	}
	return value
}
