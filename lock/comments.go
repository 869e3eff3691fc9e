package lock

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// Rewrite returns a parsed manifest as it is now, with the comments that its file had on the keys and
// items that are still there. Its layout is that of [Manifest.Marshal].
func (m *Manifest) Rewrite() ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(m); err != nil {
		return nil, err
	}
	copyComments(&root, m.Doc.root)
	// The parser hands the comments that stand apart, at either end, to the document.
	return EncodeYAML(&yaml.Node{Kind: yaml.DocumentNode, HeadComment: m.Doc.head, FootComment: m.Doc.foot, Content: []*yaml.Node{&root}})
}

func copyComments(to, from *yaml.Node) {
	if from == nil || to.Kind != from.Kind {
		return
	}
	to.HeadComment, to.LineComment, to.FootComment = from.HeadComment, from.LineComment, from.FootComment
	if len(from.Content) > 0 && from.Style&yaml.FlowStyle == 0 {
		to.Style &^= yaml.FlowStyle // a list on one line has no room for its items' comments
	} else if from.LineComment != "" {
		to.Style |= from.Style & yaml.FlowStyle
	}
	switch to.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(to.Content, 2) {
			key, value := child(from, pair[0].Value)
			copyComments(pair[0], key)
			copyComments(pair[1], value)
		}
	case yaml.SequenceNode:
		for i := range min(len(to.Content), len(from.Content)) {
			copyComments(to.Content[i], from.Content[i])
		}
	}
}
