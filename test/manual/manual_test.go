// Package manual tests the docs: their links, their flags, their length, and the quick start.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	root      = "../.."
	reference = "docs/reference.md"
)

// files returns the project's files that have one of some extensions, by their path from its root.
func files(t *testing.T, extensions ...string) map[string]string {
	t.Helper()
	found, project := map[string]string{}, os.DirFS(root)
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".cache", "bin", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case slices.Contains(extensions, path.Ext(name)):
			content, err := fs.ReadFile(project, name)
			found[name] = string(content)
			return err
		default:
			return nil
		}
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("found no files: %v", err)
	}
	return found
}

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link        = regexp.MustCompile(`\]\(([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9_ -]`)
)

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			if strings.HasPrefix(match[1], "https://") {
				continue
			}
			relative, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := name
			if relative != "" {
				target = path.Join(path.Dir(name), relative)
			}
			if _, err := os.Stat(path.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if hasAnchor && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which has no heading %s", name, target, anchor)
			}
		}
	}
}

func TestCommentsNamePagesThatExist(t *testing.T) {
	pages, mention := files(t, ".md"), regexp.MustCompile(`\bdocs/[\w-]+\.md`)
	for name, content := range files(t, ".go", ".yaml", ".yml", ".sh", ".txt") {
		for _, page := range mention.FindAllString(content, -1) {
			if pages[page] == "" {
				t.Errorf("%s names %s, which does not exist", name, page)
			}
		}
	}
}

func TestCommandsUseFlagsThatExist(t *testing.T) {
	pages := files(t, ".md")
	command, flag := regexp.MustCompile("kubectl rg (wait|status|history|create|check|preflight) [^`|&#\n]*"), regexp.MustCompile(` (--?[a-zA-Z][\w-]*)`)
	global, _, _ := strings.Cut(pages[reference], "\n### ")
	for name, page := range pages {
		for _, match := range command.FindAllStringSubmatch(page, -1) {
			_, help, _ := strings.Cut(pages[reference], "\n### "+match[1]+"\n")
			help, _, _ = strings.Cut(help, "\n##")
			for _, used := range flag.FindAllStringSubmatch(match[0], -1) {
				if !regexp.MustCompile(`(?m)^ +(-\w, )?` + used[1] + `[ ,]`).MatchString(global + help) {
					t.Errorf("%s: %s has no flag %s", name, match[1], used[1])
				}
			}
		}
	}
}

func TestManualStaysShort(t *testing.T) {
	const maxPages, maxWords = 11, 16_000
	pages, words := files(t, ".md"), 0
	delete(pages, "CHANGELOG.md")
	delete(pages, "CONTRIBUTING.md")
	for name, page := range pages {
		if name != reference {
			words += len(strings.Fields(page))
		}
	}
	if len(pages) > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, and may have %d and %d", len(pages), words, maxPages, maxWords)
	}
}
