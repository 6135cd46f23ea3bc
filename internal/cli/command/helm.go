package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/helmrun"
)

func (a *app) helmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "helm ARGUMENTS...",
		Short:              "Run helm, and end an install or an upgrade early, with its cause, if it cannot succeed",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			helm := &helmrun.Helm{IOStreams: a.IOStreams, Path: cmp.Or(os.Getenv("HELM_BIN"), "helm")}
			if isStandIn(helm.Path) {
				helm.Path = "helm" // Other tools read that variable too, and we must not run ourselves.
			}
			return helm.Run(cmd.Context(), args)
		},
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) { fmt.Fprint(a.Out, helmrun.Help()) })
	return cmd
}

// isStandIn reports whether a program has the name under which we stand in for helm itself.
func isStandIn(program string) bool {
	return strings.TrimSuffix(filepath.Base(program), ".exe") == "helm-rg"
}
