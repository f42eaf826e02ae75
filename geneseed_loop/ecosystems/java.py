"""Java and its kin, with Maven or Gradle. Only a build file can tell either where its reports go."""

from geneseed_loop.ecosystems.record import Ecosystem, Folder, Recipe

GRADLE_FILES = r"(build|settings)\.gradle(\.kts)?"


def _recipe(folder: Folder) -> Recipe:
    has_only_gradles_wrapper = folder.has("gradlew") and not folder.has("mvnw")
    if folder.has("pom.xml") and not has_only_gradles_wrapper:
        return Recipe(_with_maven(folder), covers=lambda inner: True)
    gradle = "./gradlew" if folder.has("gradlew") else "gradle"
    return Recipe(f"{gradle} test --continue --console=plain", covers=lambda inner: True)


def _with_maven(folder: Folder) -> str:
    """Never with `-q`, which hides the count of the tests."""
    maven = "./mvnw" if folder.has("mvnw") else "mvn"
    if "maven-failsafe-plugin" in folder.text("pom.xml") and folder.matching(r"IT(Case)?\.java$"):
        return f"{maven} -B test verify"
    return f"{maven} -B test"


ECOSYSTEM = Ecosystem(name="Java", manifest=rf"pom\.xml|{GRADLE_FILES}", tests=r"(^|/)src/\w*[tT]est/", recipe=_recipe)
