name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26.x"
          cache-dependency-path: "**/go.sum"
      - run: .ci/run
      - run: .ci/release
  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      image: ${{ steps.dist.outputs.image }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # It restores no cache, which another run could have written.
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26.x"
          cache: false
      # The variable REGISTRY has the host of GitHub's container registry, or of another that takes the job's token.
      - name: Build the archives, with their SBOMs and checksums
        id: dist
        env:
          REGISTRY: ${{ vars.REGISTRY }}
        run: |
          image=${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}
          echo "image=$image" >>"$GITHUB_OUTPUT"
          make dist VERSION="$GITHUB_REF_NAME" IMG="$image:$GITHUB_REF_NAME" \
            DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error
  # Only this job may publish and sign. It runs no test, and none of the programs that the others fetch.
  publish:
    needs: [checks, dist]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: docker/setup-buildx-action@v3
      - name: Push the image, with its SBOM
        id: push
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ needs.dist.outputs.image }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION="$GITHUB_REF_NAME" --tag "$IMAGE:$GITHUB_REF_NAME" \
            --sbom=true --provenance=mode=max --metadata-file "$RUNNER_TEMP/image.json" --push .
          digest=$(jq -er '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          echo "digest=$digest" >>"$GITHUB_OUTPUT"
      - name: Sign the provenance of the image
        uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ needs.dist.outputs.image }}
          subject-digest: ${{ steps.push.outputs.digest }}
          push-to-registry: true
      - name: Sign the provenance of the files
        id: provenance
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: dist/*
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          BUNDLE: ${{ steps.provenance.outputs.bundle-path }}
          IMAGE: ${{ needs.dist.outputs.image }}:${{ github.ref_name }}@${{ steps.push.outputs.digest }}
        run: |
          cp "$BUNDLE" dist/provenance.sigstore.json
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --notes "The image is \`$IMAGE\`." dist/*
