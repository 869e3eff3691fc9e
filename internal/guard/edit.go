package guard

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	overridesKey = "signature_overrides"
	pauseKey     = "paused_until"
)

// In returns the time that is a duration from now. As in mcpm, that is a whole number of s, m, h or d, up to 3650 days.
func In(duration string) (Instant, error) {
	const day = 24 * time.Hour
	if last := len(duration) - 1; last > 0 {
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day}[duration[last]]
		if n, err := strconv.ParseUint(duration[:last], 10, 32); err == nil && n > 0 && unit > 0 && time.Duration(n) <= 3650*day/unit {
			return InstantOf(time.Now().Add(time.Duration(n) * unit)), nil
		}
	}
	return "", fmt.Errorf("%q is not a duration of up to 3650 days\nhint: write a whole number and s, m, h or d, as in 30m", duration)
}

// An Edit changes guard-policy.yaml, given its top mapping. It works on nodes, to keep the user's comments.
type Edit func(root *yaml.Node)

// Mute has a signature ignored until a time, or for good. Any other override of it applies again afterwards.
func Mute(id string, until Instant) Edit {
	return func(root *yaml.Node) {
		Unmute(id)(root)
		override, list := &yaml.Node{Kind: yaml.MappingNode}, valueOf(root, overridesKey)
		put(override, "id", plain(id))
		put(override, "action", plain(string(Ignore)))
		put(override, "expires_at", plain(string(until)))
		if list == nil || list.Kind != yaml.SequenceNode {
			list = &yaml.Node{Kind: yaml.SequenceNode}
			put(root, overridesKey, list)
		}
		list.Content = append(list.Content, override)
	}
}

// Unmute removes the overrides that ignore a signature.
func Unmute(id string) Edit {
	return func(root *yaml.Node) {
		if list := valueOf(root, overridesKey); list != nil {
			list.Content = slices.DeleteFunc(list.Content, func(n *yaml.Node) bool {
				var o Override
				return n.Decode(&o) == nil && o.ID == id && o.Action == Ignore
			})
		}
	}
}

// Pause pauses the guard until a time. With none, it ends the pause.
func Pause(until Instant) Edit {
	return func(root *yaml.Node) { put(root, pauseKey, plain(string(until))) }
}

func plain(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// put sets a key or, if value is nil, removes it.
func put(mapping *yaml.Node, key string, value *yaml.Node) {
	for i := 0; i < len(mapping.Content); i += 2 {
		switch {
		case mapping.Content[i].Value != key:
			continue
		case value == nil:
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		default:
			mapping.Content[i+1] = value
		}
		return
	}
	if value != nil {
		mapping.Content = append(mapping.Content, plain(key), value)
	}
}

// EditPolicy reports whether the edit changes the policy and, unless this is a dry run, writes it.
// It refuses a file that does not match its checksum, since a new checksum would approve all of it.
func EditPolicy(edit Edit, dryRun bool) (changed bool, err error) {
	unlock, err := lockState()
	if err != nil {
		return false, err
	}
	defer unlock()
	if _, err := LoadPolicy(); err != nil {
		return false, err
	}
	path, data, err := readChecked(policyFile, "")
	if err != nil {
		return false, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(text.LF(data), &doc); err != nil {
		return false, err
	}
	if len(doc.Content) == 0 {
		doc = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}, HeadComment: string(bytes.TrimSpace(text.LF(data)))}
	}
	root := doc.Content[0]
	root.Kind, root.Tag, root.Value, root.Style = yaml.MappingNode, "", "", 0
	before, errBefore := lock.EncodeYAML(&doc)
	if list := valueOf(root, overridesKey); list != nil && len(list.Content) == 0 {
		list.Style = 0 // or each later mute would go between its brackets
	}
	edit(root)
	after, err := lock.EncodeYAML(&doc)
	if err = errors.Join(errBefore, err); err != nil || bytes.Equal(before, after) {
		return false, err
	}
	if dryRun {
		return true, nil
	}
	return true, writeChecked(path, after)
}

// writeChecked takes the checksum away first, so that a kill never leaves one that does not match.
func writeChecked(path string, data []byte) error {
	sum := checksum(path, data)
	return safefile.Apply("", []safefile.Change{{Path: sum.Path}, {Path: filepath.ToSlash(path), Data: data, Mode: safefile.Private}, sum})
}

func checksum(path string, data []byte) safefile.Change {
	return safefile.Change{Path: filepath.ToSlash(path + integritySuffix), Data: []byte(canon.Digest(data)), Mode: safefile.Private}
}

// Reseal returns the change that makes a checksum match its file as it stands: guard-policy.yaml
// if policy is set, and otherwise mcpm's pins.json. There is none if the file is absent.
func Reseal(policy bool) (path string, changes []safefile.Change, err error) {
	name := pinsFile
	if policy {
		name = policyFile
	}
	if path, err = home.Path(name); err != nil {
		return "", nil, err
	}
	data, err := readIfAny(path)
	switch {
	case err != nil || data == nil:
		return path, nil, err
	case policy:
		_, err = lock.DecodeYAML(path, data, &Policy{})
	default:
		_, err = parsePins(path, data)
	}
	return path, []safefile.Change{checksum(path, data)}, err
}
