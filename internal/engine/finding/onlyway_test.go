package finding

import (
	"go/ast"
	"go/parser"
	"go/token"
	gotypes "go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ownWords is the code that reads what an object says of itself, or what someone else has decided. Decide takes that as Case.Own.
var ownWords = regexp.MustCompile(`/(health/|inventory/|rollup/(subgroup|stored)\.go|member/placeholder\.go|finding/decide\.go)`)

func TestNothingElseSetsFailed(t *testing.T) {
	var inOwnWords int
	for _, dir := range []string{"internal/engine", "internal/watch", "internal/operator", "controllers", "readiness/statusreader"} {
		err := filepath.WalkDir(filepath.Join("../../..", dir), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				return err
			}
			if failures := countFailures(file); ownWords.MatchString(filepath.ToSlash(path)) {
				inOwnWords += failures
			} else if failures > 0 {
				t.Errorf("%s makes a member Failed; report a finding instead", path)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if inOwnWords == 0 {
		t.Error("it has found no failure at all")
	}
}

// countFailures counts the uses of Failed that are not a comparison or a list of statuses.
func countFailures(file *ast.File) (count int) {
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		name, isName := node.(*ast.SelectorExpr)
		if !isName || !slices.Contains([]string{"v1alpha1.Failed", "health.Final"}, gotypes.ExprString(name)) {
			return true
		}
		switch parent := parents[len(parents)-1].(type) {
		case *ast.BinaryExpr, *ast.CaseClause:
		case *ast.CompositeLit:
			if _, isList := parent.Type.(*ast.ArrayType); !isList {
				count++
			}
		default:
			count++
		}
		return true
	})
	return count
}
