package lock

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"
)

// copyComments gives the keys and items of to the comments that they have in from.
func copyComments(to, from *yaml.Node) {
	if from == nil || to.Kind != from.Kind {
		return
	}
	to.HeadComment, to.LineComment, to.FootComment = from.HeadComment, from.LineComment, from.FootComment
	if len(from.Content) > 0 && from.Style&yaml.FlowStyle == 0 {
		to.Style &^= yaml.FlowStyle // a list on one line has no room for its items' comments
	} else if len(from.Content) > 0 {
		to.Style |= from.Style & yaml.FlowStyle
	}
	switch to.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(to.Content, 2) {
			key, value := child(from, pair[0].Value)
			copyComments(pair[0], key)
			copyComments(pair[1], value)
			placeLineComment(pair[0], pair[1])
		}
	case yaml.SequenceNode:
		for i := range min(len(to.Content), len(from.Content)) {
			copyComments(to.Content[i], from.Content[i])
		}
	}
}

// placeLineComment gives the comment at the end of a key's line to whichever ends that line now.
// The encoder would otherwise put it between the key and its value, or lose it.
func placeLineComment(key, value *yaml.Node) {
	if len(value.Content) == 0 || value.Style&yaml.FlowStyle != 0 {
		key.LineComment, value.LineComment = "", cmp.Or(value.LineComment, key.LineComment)
	} else {
		key.LineComment, value.LineComment = cmp.Or(key.LineComment, value.LineComment), ""
	}
}
