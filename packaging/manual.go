//go:build packaging

package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

var markup = regexp.MustCompile("[\\\\*_<>\\[\\]`&]")

// plain keeps help text from being read as Markdown, which would drop a <server> or a pair of stars.
func plain(help string) string { return markup.ReplaceAllString(help, `\$0`) }

// manual returns a compressed page for the command, and for each under it that the help lists.
func manual(cmd *cobra.Command, version string, date time.Time) ([]safefile.Change, error) {
	cmd.Use, cmd.Short, cmd.Long, cmd.DisableAutoGenTag = plain(cmd.Use), plain(cmd.Short), plain(cmd.Long), true
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = plain(usage)
	})
	var page bytes.Buffer
	zipper := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Section: "1", Date: &date, Source: "mcpgate " + version, Manual: "mcpgate manual"}
	if err := errors.Join(doc.GenMan(cmd, header, zipper), zipper.Close()); err != nil {
		return nil, err
	}
	pages := []safefile.Change{{Path: "man/" + strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz", Data: page.Bytes()}}
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		more, err := manual(sub, version, date)
		if err != nil {
			return nil, err
		}
		pages = append(pages, more...)
	}
	return pages, nil
}
