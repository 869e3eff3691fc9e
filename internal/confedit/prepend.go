package confedit

import "strings"

// Prepend puts words at the head of the array at path, which is made if it is missing.
// The elements that it has keep their bytes.
func (d *Doc) Prepend(path []string, words ...string) error {
	array := d.Get(path...)
	switch {
	case len(words) == 0:
		return nil
	case len(array.Children()) == 0:
		return d.Set(path, Strings(words...))
	case array.Kind != ArrayKind || array.form != literal:
		return d.wrongKind(path, "a list in brackets")
	}
	s, first, separator := d.style(), array.Items[0], ", "
	if d.beginsLine(first.lead) {
		separator = "," + s.eol + d.indentAt(first.lead)
	}
	var added strings.Builder
	for _, word := range words {
		added.WriteString(s.quote(word) + separator)
	}
	return d.splice(first.lead, first.lead, added.String())
}
