// The build bundles src/web/page and puts it here, so that no other command has to load it.
declare const PAGE_ASSETS: { script: string; style: string };

export const pageAssets = (): typeof PAGE_ASSETS => PAGE_ASSETS;
