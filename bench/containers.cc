// Works the standard library in a second thread, and prints the seconds that it took.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <regex>
#include <string>
#include <thread>
#include <vector>

static size_t count_words(int round)
{
	static const std::regex digits("[0-9]+7");
	std::map<std::string, int> counts;
	std::vector<std::string> words;

	for (int i = 0; i < 3000; i++) {
		words.push_back("word number " + std::to_string((i * 7919 + round) % 2003));
		counts[words.back()] += std::regex_search(words.back(), digits);
	}
	std::sort(words.begin(), words.end());
	return counts.size();
}

int main()
{
	auto start = std::chrono::steady_clock::now();
	size_t total = 0;

	std::thread([&total] {
		for (int round = 0; round < 500; round++)
			total += count_words(round);
	}).join();
	std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
	std::printf("%f\n", seconds.count());
	return !total;
}
