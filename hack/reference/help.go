package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/command"
)

var listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)

// pluginHelp has a section for each command that the plugin's own help lists.
func pluginHelp() (string, error) {
	root, err := helpOf()
	sections := []string{codeBlock(root)}
	for _, match := range listedCommand.FindAllStringSubmatch(root, -1) {
		name := match[1]
		if err != nil || name == "help" || name == "completion" || name == "version" {
			continue
		}
		var help string
		help, err = helpOf(name)
		help, _, _ = strings.Cut(help, "Global Flags:")
		sections = append(sections, "### "+name, codeBlock(help))
	}
	return strings.Join(sections, "\n\n"), err
}

func helpOf(subcommand ...string) (string, error) {
	var out strings.Builder
	args := append(append([]string{"kubectl-rg"}, subcommand...), "--help")
	if code := command.Main(args, genericiooptions.IOStreams{Out: &out, ErrOut: &out}); code != 0 {
		return "", fmt.Errorf("%s exits %d: %s", args, code, &out)
	}
	return out.String(), nil
}

func operatorHelp() (string, error) {
	help, err := exec.Command("go", "run", ".", "--help").Output()
	return codeBlock(string(help)), err
}

func codeBlock(text string) string { return "```text\n" + strings.TrimSpace(text) + "\n```" }
