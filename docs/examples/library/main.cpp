#include <iloo/clean.hpp>
#include <iloo/simulate_counts.hpp>
#include <iostream>

int main() {
    const iloo::Dataset data = iloo::make_dataset(iloo::simulate_counts({.replicates = 8, .features = 2000}).counts);
    const iloo::Analysis analysis = iloo::analyse(data, iloo::make_design(data.samples));
    const iloo::CountMatrix cleaned = iloo::clean(data, analysis);

    for (std::size_t sample = 0; sample < data.samples.size(); ++sample) {
        std::cout << data.samples.names[sample] << ' ' << name_of(analysis.diagnosis.samples[sample].verdict) << '\n';
    }
    for (const auto [feature, sample, direction] : analysis.results.outliers) {
        std::cout << data.features.ids[feature] << ' ' << data.samples.names[sample] << ' '
                  << data.counts.row(feature)[sample] << " -> " << cleaned.row(feature)[sample] << '\n';
    }
}
