package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
)

const maxKeywords = 5

// filler is the words of a request that name no server.
const filler = "a able about access add all also an and any are as at be by can connect could do for from get give have help i in install integration " +
	"into is it let like m manage mcp me my need needs of on or our please read s server servers set setup should so some something support that the " +
	"them then this to tool tools up us use using want we with work working would write you"

type setupInput struct {
	Description   string `json:"description"`
	Client        string `json:"client"`
	MinTrustScore int    `json:"minTrustScore"`
}

type setupResult struct {
	Installed []installed `json:"installed"`
	Skipped   []skipped   `json:"skipped"`
	Note      string      `json:"note,omitzero"`
}

// A skipped names a server or, if none was found, a keyword.
type skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

func (s *Server) setup(ctx context.Context, in setupInput) (*setupResult, error) {
	result, tried := &setupResult{}, map[string]bool{}
	for i, word := range keywords(in.Description) {
		if i >= maxKeywords {
			result.Skipped = append(result.Skipped, skipped{word, fmt.Sprintf("only the first %d keywords are taken", maxKeywords)})
			continue
		}
		name, err := bestFor(ctx, word)
		if err != nil {
			result.Skipped = append(result.Skipped, skipped{word, text.FirstLine(err.Error())})
			continue
		} else if tried[name] {
			continue
		}
		tried[name] = true
		// The runner-up is not tried: behind a maker's own server stand its imitators.
		if done, err := s.install(ctx, installInput{serverInput{name, in.Client}, in.MinTrustScore}); err != nil {
			result.Skipped = append(result.Skipped, skipped{name, err.Error()})
		} else {
			result.Installed = append(result.Installed, *done)
		}
	}
	if result.Note = "A client starts a new server once it has reloaded its config."; result.Installed == nil {
		result.Note = "Nothing was installed. mcpm_search finds servers by their descriptions too."
	}
	return result, nil
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func keywords(description string) (kept []string) {
	for _, word := range words(description) {
		if !slices.Contains(strings.Fields(filler), word) && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}

// bestFor returns the best hit, if the word is in its name. A mention in a description is too little to install on.
func bestFor(ctx context.Context, word string) (string, error) {
	found, err := project.Search(ctx, word, project.SearchOptions{Limit: 1})
	if err != nil {
		return "", err
	}
	for _, h := range found.Hits {
		if h.Status == registry.Active && slices.Contains(words(strings.TrimPrefix(h.Name, "io.github.")), word) {
			return h.Name, nil
		}
	}
	return "", fmt.Errorf("no active server is named after %q", word)
}
